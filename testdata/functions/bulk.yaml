# The benchmark's function: every set changes. A tenth are cleared, and the others' scores go up.
version: 1
operator: scores
table:
  traits: [BROADCAST_SEMANTIC_TABLE, NOTIFY_STATEFUL_SETS]
  type: ROW<id BIGINT>
state:
  - {name: score, scope: set}
on-notify:
  - when: key % 10 != row.id
    set: {score: state.score + 1}
  - when: key % 10 == row.id
    clear: [score]
    clear-timers: true
