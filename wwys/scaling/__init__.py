"""Ideal points from what people post and whom they follow."""
