import cv2
import numpy as np
import pytest
from msgspec.structs import replace

from portico.packing import pack
from portico.recognition.pictures import STRIP, best_portraits
from portico.recognition.stage import MAX_EVIDENCE, Findings, RecognitionStage
from portico.vision.face import Face


@pytest.fixture
def stage(enrolled, live_gallery):
    return RecognitionStage(live_gallery.refresh())


def fold(stage, messages):
    findings, decisions = Findings(), []
    for message in messages:
        outcome = stage.process(findings, message)
        findings = outcome.findings
        decisions.append(outcome.decision)
    return findings, decisions


def test_a_name_comes_once_before_the_walk_ends_and_again_as_the_final_word(stage, doorway, store):
    *early, final = fold(stage, doorway.tracks[0])[1]
    assert [decision.person_id for decision in early if decision] == [final.person_id]
    assert store.people.get(final.person_id).name == doorway.names[0]


def test_a_stranger_gets_only_a_final_word_with_a_reason_and_candidates(stage, doorway):
    *early, final = fold(stage, doorway.tracks[1])[1]
    assert not any(early)
    assert (final.person_id, final.reason, len(final.candidates)) == (None, "no_match", 2)


def test_faces_after_a_passage_is_settled_change_nothing(stage, doorway):
    findings, _ = fold(stage, doorway.tracks[0][:-1])
    assert findings.settled
    outcome = stage.process(findings, doorway.tracks[2][0])
    assert (pack(outcome.findings), outcome.decision) == (pack(findings), None)


def test_somebody_who_stays_for_hours_takes_bounded_memory(stage, doorway):
    update = doorway.tracks[1][0]
    findings, _ = fold(stage, [replace(update, faces=update.faces[:1])] * 200)
    assert len(findings.evidence) <= MAX_EVIDENCE
    assert len(findings.portraits) <= STRIP


def test_the_best_face_comes_first_and_what_was_not_seen_is_grey():
    visible = np.ones((112, 112), bool)
    visible[:, :48] = False
    faces = [
        Face(np.full((112, 112), shade, np.uint8), visible, shade / 255, 30) for shade in range(10, 250, 20)
    ]
    kept = best_portraits(best_portraits((), faces[::2]), faces[1::2])
    pictures = [cv2.imdecode(np.frombuffer(one.jpeg, np.uint8), cv2.IMREAD_GRAYSCALE) for one in kept]
    assert [picture[0, -1] for picture in pictures] == [230, 210, 190, 170, 150, 130]
    assert pictures[0][0, 0] == 128
