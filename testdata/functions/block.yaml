# Blocks and unblocks players of savepoints/scores. A blocked player's score is reported, then reset.
version: 1
operator: scores
table:
  traits: [BROADCAST_SEMANTIC_TABLE, NOTIFY_STATEFUL_SETS]
  type: ROW<player BIGINT NOT NULL, blocked BOOLEAN NOT NULL, ts TIMESTAMP_LTZ(3)>
  rowtime: ts
state:
  - {name: blocklist, scope: broadcast}
  - {name: score, scope: set}
on-broadcast:
  - when: row.blocked
    put: {state: blocklist, key: row.player, value: "true"}
  - when: "!row.blocked"
    remove: {state: blocklist, key: row.player}
on-notify:
  - when: key in state.blocklist
    emit: {score: state.score}
    clear: [score]
    clear-timers: true
