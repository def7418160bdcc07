"""An exam of how each side moves: of a clip, of photos, or guided at a camera."""
