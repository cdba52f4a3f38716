"""From detections to tracks, with hindsight."""
