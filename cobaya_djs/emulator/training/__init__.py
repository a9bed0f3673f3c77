"""What only the fitting of an emulator needs."""
