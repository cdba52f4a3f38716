"""What commands share: their inputs, options and output."""
