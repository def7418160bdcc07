import re
from pathlib import Path

import pytest

from streamasym.checkpoint.settings import CheckpointSettings
from streamasym.checkpoint.settings_file import read_settings
from streamasym.errors import InputError

MQTT = '[mqtt]\nhost = "localhost"\n'


def read(folder, text, encoding="utf-8"):
    (folder / "door.toml").write_bytes(text.encode(encoding))
    return read_settings(folder / "door.toml")


def test_an_empty_file_gives_the_defaults(tmp_path):
    assert read(tmp_path, "") == CheckpointSettings()


def test_the_manuals_example_reads_as_notepad_saves_it(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/reference/checkpoint.md").read_text(encoding="utf-8")
    (tmp_path / "broker-ca.pem").touch()
    settings = read(tmp_path, re.search(r"```toml\n(.*?)```", manual, re.S)[1].replace("\n", "\r\n"), "utf-8-sig")
    assert settings.mqtt.authority == str(tmp_path / "broker-ca.pem")
    assert (settings.door, settings.audit) == (CheckpointSettings().door, CheckpointSettings().audit)
    assert settings.mqtt.password not in repr(settings)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[door]\nLiveness = false", "[door] has no key Liveness; did you mean liveness?"),
        ("liveness = false", "liveness belongs under [door]"),
        (MQTT + 'unlock_topic = "cmnd/+/POWER"', "mqtt.unlock_topic: cannot hold +"),
        (MQTT + 'unlock_topic = "streamasym/door/state"', "would open the lock"),
        ("[out]\nmax_mb = 0", "out.max_mb"),
        ("[doors]", "doors is not a section"),
        ("[door]\ntimeout_s = 0", "door.timeout_s: Expected float >= 1"),
        ("[door]\nlockout_s = nan", "door.lockout_s"),
        ('[door]\nliveness = "no"', "door.liveness: Expected bool"),
        ('[door]\nclaims = "yes"', '"optional" or "required"'),
        ("[audit]\nretention_days = 0", "audit.retention_days"),
        ("[matching]\nfmr = 0.5", "false-match rate"),
        ("[mqtt]", "mqtt: needs the key host"),
        ('[mqtt]\nhost = "mqtt://me:hunter2@localhost"', "mqtt.host"),
        ('[mqtt]\nhost = "localhost:1883"', "mqtt.host"),
        ('[mqtt]\nhost = "127.0..1"', "mqtt.host"),
        (f'{MQTT}topic = "door/#"', "mqtt.topic"),
        (f'{MQTT}topic = "door/+/a"', "mqtt.topic"),
        (f'{MQTT}password = "hunter2"', "needs mqtt.username"),
        (f"{MQTT}password = hunter2", "line 3"),
        (f'{MQTT}pasword = "hunter2"', "did you mean password?"),
        ('[console]\ncertificate = "door.toml"', "go together"),
        ('[console]\ncertificate = "door.toml"\nkey = "hunter2"', "console.key: no such file"),
        pytest.param("#" * 200_000, "at most", id="huge"),
    ],
)
def test_a_mistake_is_named_and_no_secret_is(tmp_path, text, cause):
    with pytest.raises(InputError) as raised:
        read(tmp_path, text)
    assert cause in str(raised.value) and "door.toml" in str(raised.value)
    assert "hunter2" not in str(raised.value)


def test_a_file_that_cannot_be_read(tmp_path):
    with pytest.raises(InputError, match="not UTF-8"):
        read(tmp_path, "[door]", "utf-16")
    with pytest.raises(InputError, match="No such file"):
        read_settings(tmp_path / "absent.toml")
