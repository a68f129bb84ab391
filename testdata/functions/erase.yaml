# Erases users from every keyed state of the operator "orders", timers included.
version: 1
operator: orders
table:
  traits: [BROADCAST_SEMANTIC_TABLE, NOTIFY_STATEFUL_SETS]
  type: ROW<user BIGINT NOT NULL>
state:
  - {name: "*", scope: set}
on-notify:
  - when: key == row.user
    emit: {erased: "true"}
    clear: ["*"]
