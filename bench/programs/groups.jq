# Makes $count objects, sends them through JSON, and groups them.
[range($count) | {id: ., name: "user-\(. * 7919 % 1009)", scores: [range(. % 7)]}]
| tojson
| fromjson
| group_by(.name)
| map({name: .[0].name, total: (map(.scores | add // 0) | add)})
| max_by(.total)
