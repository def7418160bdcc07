"""The statistics of Liu and Palmer 2003, section 4, on scans or photos in groups, with sound tests beside them."""
