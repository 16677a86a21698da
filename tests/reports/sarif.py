"""Follows each result of a SARIF file to its source, as a code host would, and prints the line."""
import json
import re
import sys
from urllib.parse import unquote_to_bytes, urljoin, urlsplit

with open(sys.argv[1], encoding="utf-8") as file:
    (run,) = json.load(file)["runs"]
for result in run["results"]:
    assert result["ruleId"] in [rule["id"] for rule in run["tool"]["driver"]["rules"]]
    assert not re.search(r"[][{}]", re.sub(r"\\.|{{|}}", "", result["message"]["text"]))
    place = result["locations"][0]["physicalLocation"]
    artifact = place["artifactLocation"]
    assert re.fullmatch(r"[A-Za-z0-9%/._~-]+", artifact["uri"])
    uri = urljoin(run["originalUriBaseIds"][artifact["uriBaseId"]]["uri"], artifact["uri"])
    with open(unquote_to_bytes(urlsplit(uri).path), encoding="utf-8") as source:
        print(f"{result['ruleId']}: {source.read().splitlines()[place['region']['startLine'] - 1]}")
