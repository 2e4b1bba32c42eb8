"""The arena as a PWAD: an empty square room, a puppet to stand in for the opponent, and a gun that never strays."""

import struct

PLACE_PLAYER, PLACE_PUPPET, PLACE_GHOST = 1, 2, 3
"""Scripts, for `puke SCRIPT x y yaw`: x and y in 1/65536 of a unit, yaw in 1/65536 of a turn."""

_PUPPET_TID, _PUPPET_TYPE = 100, 20000
_GHOST_TID, _GHOST_TYPE = 101, 20001
_ROOM_HEIGHT = 256

# The puppet has a player's size and look. It is not solid, so it never blocks the player.
_DECORATE = f"""
actor Puppet {_PUPPET_TYPE} {{
  Radius 16 Height 56 Health 2000000000 Mass 2000000000
  +SHOOTABLE +NOBLOOD +NOPAIN +ISMONSTER
  States {{
  Spawn:
    PLAY A -1
    Stop
  }}
}}
actor Ghost {_GHOST_TYPE} {{
  Radius 16 Height 56 RenderStyle Add Alpha 0.8 Translation "0:255=192:199"
  +NOBLOCKMAP
  States {{
  Spawn:
    PLAY A -1
    Stop
  }}
}}
actor NoPuff {{
  +NOBLOCKMAP +NOGRAVITY +NODAMAGETHRUST
  States {{
  Spawn:
    TNT1 A 1
    Stop
  }}
}}
actor ExactGun : Weapon {{
  States {{
  Select:
  Ready:
    TNT1 A 1 A_WeaponReady
    Loop
  Deselect:
    TNT1 A 1 A_Lower
    Loop
  Fire:
    TNT1 A 1 A_FireBullets(0, 0, 1, 1, "NoPuff", FBF_NORANDOM | FBF_NOFLASH)
    Goto Ready
  }}
}}
actor Duellist : DoomPlayer {{
  Player.StartItem "ExactGun"
}}
"""
_MAPINFO = 'gameinfo { playerclasses = "Duellist" }\nmap MAP01 "Arena" { }\n'

# ACS opcodes.
_TERMINATE, _PUSH_NUMBER, _CALL_SPECIAL, _PUSH_ARGUMENT, _DROP, _SET_ANGLE, _SET_POSITION = 1, 3, 4, 28, 54, 276, 283
_THING_STOP = 19


def arena_wad(half_width: int, ghost: bool = False) -> bytes:
    placed = {PLACE_PLAYER: 0, PLACE_PUPPET: _PUPPET_TID, PLACE_GHOST: _GHOST_TID}
    lumps = {
        "DECORATE": _DECORATE.encode(),
        "MAPINFO": _MAPINFO.encode(),
        "MAP01": b"",
        "TEXTMAP": _room(half_width, ghost).encode(),
        "BEHAVIOR": _scripts({script: _place(tid) for script, tid in placed.items()}),
        "ENDMAP": b"",
    }
    body, directory = b"", b""
    for name, lump in lumps.items():
        directory += struct.pack("<ii8s", 12 + len(body), len(lump), name.encode())
        body += lump
    return struct.pack("<4sii", b"PWAD", len(lumps), 12 + len(body)) + body + directory


def _room(half_width: int, ghost: bool) -> str:
    clockwise = [(-1, -1), (-1, 1), (1, 1), (1, -1)]
    always = "skill1=true; skill2=true; skill3=true; skill4=true; skill5=true; single=true;"
    blocks = ['namespace="zdoom";']
    for corner, (x, y) in enumerate(clockwise):
        blocks += [
            f"vertex {{ x={x * half_width}.0; y={y * half_width}.0; }}",
            f"linedef {{ v1={corner}; v2={(corner + 1) % 4}; sidefront={corner}; blocking=true; }}",
            'sidedef { sector=0; texturemiddle="STONE2"; }',
        ]
    blocks += [
        f'sector {{ heightceiling={_ROOM_HEIGHT}; texturefloor="FLOOR0_1"; textureceiling="FLAT1"; lightlevel=208; }}',
        f"thing {{ x=1.0; y=1.0; type=1; {always} }}",
        f"thing {{ x=200.0; y=1.0; type={_PUPPET_TYPE}; id={_PUPPET_TID}; {always} }}",
    ]
    if ghost:
        blocks.append(f"thing {{ x=200.0; y=1.0; type={_GHOST_TYPE}; id={_GHOST_TID}; {always} }}")
    return "\n".join(blocks)


def _place(tid: int) -> list[int]:
    """Bytecode that stands the thing, at rest, at its three arguments. Thing 0 is the player."""
    thing, zero = [_PUSH_NUMBER, tid], [_PUSH_NUMBER, 0]
    x, y, yaw = ([_PUSH_ARGUMENT, index] for index in range(3))
    move = [*thing, *x, *y, *zero, *zero, _SET_POSITION, _DROP]
    return [*move, *thing, *yaw, _SET_ANGLE, *thing, _CALL_SPECIAL, _THING_STOP, _TERMINATE]


def _scripts(scripts: dict[int, list[int]]) -> bytes:
    """A BEHAVIOR lump in Hexen's format: header, code, the directory of scripts and an empty table of strings."""
    code: list[int] = []
    directory = [len(scripts)]
    for number, script in scripts.items():
        directory += [number, 8 + 4 * len(code), 3]
        code += script
    words = [8 + 4 * len(code), *code, *directory, 0]
    return b"ACS\0" + struct.pack(f"<{len(words)}i", *words)
