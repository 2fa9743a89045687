"""Teachers: models too large for a device, whose answers a small model learns from."""
