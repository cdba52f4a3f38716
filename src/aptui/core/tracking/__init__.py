"""From frames to detections, tracks and takes."""
