version: 1
operator: nested
table:
  traits: [BROADCAST_SEMANTIC_TABLE, NOTIFY_STATEFUL_SETS]
  type: ROW<suffix STRING>
state:
  - {name: basket, scope: set}
on-notify:
  - when: key.endsWith(row.suffix)
    clear: [basket]
