"""Root motion conversion, and skeletons for game engines."""
