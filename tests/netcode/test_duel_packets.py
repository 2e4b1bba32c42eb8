"""The duel's packets, fuzzed: alone, and against a running server and client."""

import json
import math
import random
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from virtual_duel import KEYS, VirtualDuel, bots_play

from deadreckon.netcode.duel.bots import Marksman
from deadreckon.netcode.duel.packets import (
    KINDS,
    MAX_BYTES,
    RANGES,
    Command,
    Leave,
    Probe,
    Settings,
    Snapshot,
    decode,
    encode,
)
from deadreckon.netcode.duel.wire import HOST, Wire, bound_socket

COMMAND = Command(10**6, 50, 50.0, 40.0, 90.0, True, 1.0, 40, 0.0, 0.0, 0.0)


def field_values(name, kind):
    if kind is str:
        return st.text(st.characters(categories=["L", "N", "P"]), min_size=1, max_size=8)
    if kind is int:
        return (
            st.integers(*map(int, RANGES[name])) if name in RANGES else st.integers(0, 99) | st.integers(0, 2**32 - 1)
        )
    return st.booleans() if kind is bool else st.floats(*RANGES.get(name, (-1e10, 1e10)))


def packets_of(*kinds):
    return st.one_of(st.builds(k, **{n: field_values(n, t) for n, t in k.__annotations__.items()}) for k in kinds)


def mutated(rng, data):
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        place = rng.randrange(len(data) + 1)
        data[place : place + rng.choice([0, 1, 1, 8])] = rng.choice(
            [b"", rng.randbytes(1), rng.randbytes(8), b"\xff" * 8]
        )
    return bytes(data)


@settings(max_examples=100)
@given(packets_of(*KINDS))
def test_a_packet_survives_the_wire_and_no_other_length_does(packet):
    data = encode(KEYS[0], packet)
    key, decoded = decode(data)
    assert (key, type(decoded), decoded) == (KEYS[0], type(packet), packet)
    assert len(data) <= MAX_BYTES
    assert decode(data + b"\0") is None
    assert not any(decode(data[:length]) for length in range(len(data)))


def test_damaged_packets_are_refused_or_sane():
    rng, accepted = random.Random(0), 0
    originals = [encode(KEYS[0], p) for p in (COMMAND, Settings("sor"), Probe(1.0), Snapshot(*[1] * 12), Leave())]
    for _ in range(30_000):
        if decoded := decode(mutated(rng, rng.choice(originals))):
            accepted += 1
            for name, value in decoded[1]._asdict().items():
                low, high = RANGES.get(name, (-math.inf, math.inf))
                assert value.isprintable() if isinstance(value, str) else math.isfinite(value) and low <= value <= high
    assert 1000 < accepted < 20_000


@pytest.mark.parametrize(
    "packet",
    [
        COMMAND._replace(forward=51),
        COMMAND._replace(yaw=math.nan),
        COMMAND._replace(time=math.inf),
        Settings(latency_ms=-1),
        Settings(remedy=3),
        Settings(method="\x1b[2J"),
        Settings(method=""),
    ],
)
def test_values_out_of_range_are_refused(packet):
    assert decode(encode(KEYS[0], packet)) is None


def test_another_version_is_refused():
    data = encode(KEYS[0], COMMAND)
    assert decode(data[:4] + b"\2" + data[5:]) is None


class Sender:
    """Sends one of its datagrams to each port every 20 ms, from `start` on."""

    def __init__(self, wire, ports, datagrams, start):
        self.wire, self._ports, self._datagrams, self._next = wire, ports, iter(datagrams), start

    def advance(self, now):
        list(self.wire.received(now))
        if now >= self._next:
            if (data := next(self._datagrams, None)) is None:
                return None
            for port in self._ports:
                self.wire.socket.sendto(data, (HOST, port))
            self._next = now + 0.02
        return self._next

    def leave(self):
        pass


def test_malformed_oversized_and_strangers_packets_change_nothing():
    rng = random.Random(0)
    said = [COMMAND, Leave(), Settings(latency_ms=900), Snapshot(*[1] * 12)._replace(beat=10**6), Probe(0.0)]
    # Even the right key is of no use from another port than the player's.
    datagrams = [encode(key, packet) for key in (*KEYS, b"stranger") for packet in said]
    datagrams += [b"", datagrams[0] + bytes(60_000), *(rng.randbytes(rng.randrange(300)) for _ in range(40))]
    datagrams += [mutated(rng, rng.choice(datagrams[:15])) for _ in range(80)]
    with VirtualDuel(["sor"]) as duel:
        duel.seat(Marksman(Settings("sor", latency_ms=200)))
        ports = [duel.port, duel.host.wire.socket.getsockname()[1]]
        duel.nodes.append(Sender(duel.new_wire(), ports, datagrams, start=1))
        duel.play()
    calm = bots_play("sor", latency_ms=200)
    assert duel.figures["dropped_packets"] == duel.host.wire.dropped == len(datagrams)
    assert calm.figures["dropped_packets"] == 0
    assert duel.history.paths == calm.history.paths
    assert duel.figures["error"] == pytest.approx(calm.figures["error"])


@given(st.lists(packets_of(Command, Command, Command, Settings, Probe, Snapshot), min_size=30, max_size=30))
def test_nothing_that_a_player_sends_breaks_the_server_or_its_rules(said):
    with VirtualDuel(seconds=1) as duel:
        datagrams = [encode(KEYS[1], packet) for packet in (Settings(person=True), COMMAND._replace(number=0), *said)]
        duel.nodes.append(duel.new_client(KEYS[0], Marksman(Settings(person=True))))
        duel.nodes.append(Sender(duel.new_wire(), [duel.port], datagrams, start=0.5))
        duel.play()
    assert duel.history.tic == 35
    assert max(abs(body.step) for body in duel.history.paths[1].bodies) < 22
    assert sum(stint.shots for stint in duel.history.stints if stint.seat == 1) <= 6
    json.dumps(duel.figures, allow_nan=False)


def test_a_packet_that_is_read_late_keeps_its_time_of_arrival():
    with bound_socket() as udp:
        wire, waits = Wire(udp), []
        for _ in range(5):
            wire.send(udp.getsockname()[1], KEYS[0], Leave())
            sent_by = time.monotonic()
            time.sleep(0.05)
            ((*_, arrival),) = wire.received(time.monotonic())
            waits.append(arrival - sent_by)
    assert sorted(waits)[2] < 0.005


def test_sockets_are_on_the_loopback_address_only():
    with bound_socket() as udp:
        assert udp.getsockname()[0] == "127.0.0.1"
