"""Whether detections, cameras and the rig agree with each other."""
