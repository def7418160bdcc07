"""Simulated visitors for tests of the door. They are made of Pointing'04 photos, so tests need the `data` fixture.

visitor = Visitor(data, person=1)         # enrol `visitor.enrolment_photo()`; a stranger is another person, 1 to 7
pixels = visitor.frame(policy.status, time_s)
FlatPhoto(visitor.picture(0)).frame(policy.status, time_s)
"""

from tools.synthetic.visitors import FlatPhoto, Visitor, empty_frame

__all__ = ["FlatPhoto", "Visitor", "empty_frame"]
