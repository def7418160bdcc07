"""3D face scans: loading, alignment, and the measures of Liu and Palmer 2003."""
