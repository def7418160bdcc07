"""Why a passage ended. These phrases go to the operator and the log; the door shows none that tells of the gallery."""

GRANTED = "verified"

NOT_RECOGNISED = "not recognised"
LOCKED_OUT = "locked out"
TIMED_OUT = "timed out"
CLAIM_EXPIRED = "claim expired"
CLAIM_CHANGED = "claim changed"
ALREADY_IN = "already let in"
TOO_MANY_CLAIMS = "too many claims"
NO_CLAIM = "no claim made"
NOT_LOADED = "gallery not loaded"
OUTSIDE_ZONE = "face outside the zone"

TWO_FACES = "more than one face"
FACE_LOST = "face lost"
FACE_CHANGED = "face changed"
NOT_CONFIRMED = "face not confirmed"

EARLY_TURN = "turned too early"
WRONG_TURN = "turned the wrong way"
LATE_TURN = "turned too late"
NOT_BACK = "did not turn back"
WRONG_MOVE = "made the wrong movement"
LATE_MOVE = "moved too late"
FLAT = "no depth seen"

STALE_FRAME = "stale frame"
FRAME_GAP = "gap in frames"
RESTARTED = "stage restarted"
NO_FRAMES = "no frames"
CAMERA_FAULTS = (STALE_FRAME, FRAME_GAP, RESTARTED, NO_FRAMES)

HELD = "enrolment under way"
STOPPED = "door stopped"
ZONE_CHANGED = "zone changed"
LIFTED = "lock lifted"
BY_THE_OPERATOR = (HELD, STOPPED, ZONE_CHANGED, LIFTED)

ERASED = "no longer enrolled"
NOT_LOGGED = "audit write failed"
LOGGED_LATE = "audit write too slow"
NO_GALLERY = "gallery unreadable"
VETOES = (ERASED, NO_GALLERY, NOT_LOGGED, LOGGED_LATE)
