"""Games, strategies and profiles: immutable, valid, and convertible to and from plain data."""
