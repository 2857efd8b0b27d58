"""Builds records, sends them through JSON, and indexes them: records.py COUNT"""

import json
import sys
import zlib
from collections import defaultdict

count = int(sys.argv[1])
for seed in range(4):
    records = [
        {"id": i, "name": f"user-{i * 7919 % count}", "tags": [f"t{(i + j) % 97}" for j in range((i + seed) % 6)]}
        for i in range(count)
    ]
    text = json.dumps(records)
    by_tag = defaultdict(list)
    for record in json.loads(text):
        for tag in record["tags"]:
            by_tag[tag].append((record["name"].upper(), record["id"]))
    print(zlib.crc32(text.encode()), min(by_tag["t5"]), sum(map(len, by_tag.values())))
