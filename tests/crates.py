"""What the Workflow Run Crate 0.5 profile and those below it require, checked without a network.

roc-validator fetches its contexts, and needs an older rich than import-linter allows.
"""

import json
import re
import zipfile
from datetime import datetime

SPECIFICATION = "https://w3id.org/ro/crate/1.1"
#: The keys that the crate may use from that version's context, which has no sha256.
KNOWN_KEYS = """@id @type about alternateName conformsTo contentSize datePublished description
encodingFormat endTime hasPart identifier instrument license mainEntity mentions name object
programmingLanguage result softwareVersion startTime subjectOf url version""".split()


def ids(value):
    return {item["@id"] for item in (value if isinstance(value, list) else [value])}


def check_crate(path, workflow_folder):
    with zipfile.ZipFile(path) as archive:
        packed = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(packed.pop("ro-crate-metadata.json"))
    entities = {entity["@id"]: entity for entity in document["@graph"]}
    assert len(entities) == len(document["@graph"])
    context, terms = document["@context"]
    assert context == f"{SPECIFICATION}/context"
    assert {key for entity in entities.values() for key in entity} <= {*KNOWN_KEYS, *terms}
    descriptor, root = entities["ro-crate-metadata.json"], entities["./"]
    assert SPECIFICATION in ids(descriptor["conformsTo"]) and ids(descriptor["about"]) == {"./"}

    assert root["@type"] == "Dataset" and root["name"] and root["description"] and root["license"]
    datetime.fromisoformat(root["datePublished"])
    profiles = {f"https://w3id.org/ro/wfrun/{name}/0.5" for name in ("process", "workflow")}
    profiles.add("https://w3id.org/workflowhub/workflow-ro-crate/1.0")
    assert ids(root["conformsTo"]) == profiles
    assert {entities[profile]["@type"] for profile in profiles} == {"CreativeWork"}
    files = {name for name, entity in entities.items() if "File" in entity["@type"]}
    assert files == ids(root["hasPart"]) == packed.keys()

    workflow = entities[root["mainEntity"]["@id"]]
    assert {*workflow["@type"]} == {"File", "SoftwareSourceCode", "ComputationalWorkflow"}
    assert entities[workflow["programmingLanguage"]["@id"]]["@type"] == "ComputerLanguage"
    actions = [entity for entity in entities.values() if entity["@type"] == "CreateAction"]
    assert workflow["@id"] in {entities[action["instrument"]["@id"]]["@id"] for action in actions}
    rules = re.findall(r'^include: "(.*)"', packed[workflow["@id"]].decode(), re.MULTILINE)
    assert rules and {*rules} <= ids(workflow["hasPart"])
    assert all(packed[name] == (workflow_folder / name).read_bytes() for name in rules)
