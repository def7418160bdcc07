"""Results as data: the versioned document of a photo, a track or a scan, from which its report is rendered."""
