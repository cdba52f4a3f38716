"""From frames to detections, in one camera and one frame at a time."""
