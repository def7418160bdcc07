"""Frames of `pedfe` in which both eyes are plainly shut, or narrow but open; model-labelled from contact sheets."""

_SHUT = """
13_ds_1:26 13_ds_1:42 13_ds_2:20 15_ds_2:16 15_ds_3:19 15_fs_1:24 15_rs_1:151 15_rs_1:78 17_fg_3:39 17_fg_4:80
19_fs_4:68 1_ds_1:92 1_ds_2:85 1_ds_4:57 1_fg_1:73 1_fg_2:123 1_fg_4:81 1_fs_1:78 1_fs_2:57 1_fs_3:85 1_fs_4:78
1_ss_1:3 1_ss_3:67 21_ds_1:7 21_ds_2:62 21_fs_1:8 21_fs_2:77 21_fs_3:53 21_ss_1:11 25_ds_3:23 25_ds_3:5 25_ds_4:52
29_ds_1:44 29_ds_2:3 29_ds_3:3 29_fg_1:37 29_fs_1:69 29_fs_2:48 29_ss_1:4 29_ss_2:42 31_fg_3:4 33_ds_2:199
33_fs_2:73 33_ss_1:64 33_ss_2:3 33_ss_3:81 3_ds_3:7 3_fg_3:24 3_fs_2:7 3_rs_1:29 3_rs_2:10 3_ss_1:57 3_ss_2:122
45_ss_1:2 45_ss_2:12 47_ds_1:53 47_rs_1:222 47_ss_1:109 47_ss_2:109 53_fg_3:52 55_fg_2:53 55_fg_2:70 57_ss_1:3
57_ss_1:6 7_ds_1:69 7_fg_1:6 7_fg_2:29 7_fs_1:34 9_ds_1:19 9_ds_2:5 9_fs_1:13 9_fs_2:6 9_fs_3:36 9_rs_1:7 9_ss_1:17
9_ss_2:12 9_ss_3:17
"""
_NARROW = """
27_fg_3:46 27_fg_5:40 35_rs_1:15 43_ds_1:20 43_fg_2:65 43_fs_1:27 43_fs_1:29 45_fs_1:10 47_ss_3:149 49_fs_1:46
53_fg_1:19 53_fg_1:22 53_fg_2:21 53_fg_2:25 53_fs_1:30 57_fg_1:30 57_fs_3:40 57_fs_3:46 57_fs_4:11 57_fs_4:9
"""
SHUT_FRAMES, NARROW_FRAMES = (
    [(clip, int(frame)) for clip, frame in (each.split(":") for each in text.split())] for text in (_SHUT, _NARROW)
)
