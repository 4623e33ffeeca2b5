# Prometheus rules for `snowmint serve`. docs/monitoring.md says what each one means.
groups:
  - name: snowmint
    rules:
      - alert: SnowmintStoreLostWrites
        expr: increase(snowmint_events_total{kind="store-went-back"}[1h]) > 0
        labels: { severity: critical }
        annotations:
          summary: "The store of {{ $labels.instance }} lost confirmed writes, so IDs may repeat"
          action: >-
            The node has started a recovery, but others may have drawn first. Look for duplicates with
            `snowmint audit`. After such a restore, run `snowmint recover` before any node starts.

      - alert: SnowmintGapTooSmall
        expr: increase(snowmint_events_total{kind="gap-too-small"}[1h]) > 0
        labels: { severity: critical }
        annotations:
          summary: "A recovery skipped less than {{ $labels.instance }} had reserved, so IDs may repeat"
          action: >-
            Its log names the namespace and the range. Look for duplicates there, and raise the gap with
            `snowmint alter NAME --failover-gap N`.

      - alert: SnowmintAwaitsRecovery
        expr: max by (job) (snowmint_store_awaits_recovery) == 1
        labels: { severity: critical }
        annotations:
          summary: "The database of {{ $labels.job }} may have lost writes, and its policy is to grant nothing"
          action: See that it is the right database, and run `snowmint recover` before the reserve runs out.

      # The gauge shows a recovery by a node that has just started, whose count of events never rises.
      # The events show one that reuses a number which the store had lost.
      - alert: SnowmintNewGeneration
        expr: >-
          max by (job) (snowmint_store_generation) > min by (job) (min_over_time(snowmint_store_generation[1h]))
          or sum by (job) (increase(snowmint_events_total{kind="new-generation"}[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: "The store of {{ $labels.job }} may have lost writes, and all that it could have granted is skipped"
          action: Nothing needs doing after a fail-over. `snowmint status` shows the cause and what was skipped.

      - alert: SnowmintSlotLost
        expr: increase(snowmint_events_total{kind="slot-lost"}[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} lost a worker, and claims another"
          action: IDs are still unique. Unless the store failed over, find why the node was stalled or cut off.

      # A node that serves only Leaf's table has no store.
      - alert: SnowmintStoresDiffer
        expr: count by (job) (count by (job, store) (snowmint_info{store!="none"})) > 1
        labels: { severity: critical }
        annotations:
          summary: "The nodes of {{ $labels.job }} use different stores, so their IDs may repeat"
          action: Give every node the same `store`. Scrape separate services as separate jobs.

      - alert: SnowmintNodeNotReady
        expr: snowmint_ready == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} can issue no IDs"
          action: Read its /readyz.

      - alert: SnowmintNamespaceFailing
        expr: snowmint_namespace_ready == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot issue IDs of {{ $labels.name }}"
          action: Read its /readyz.

      - alert: SnowmintDrawsFailing
        expr: rate(snowmint_draw_failures_total[2m]) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} keeps failing valid {{ $labels.protocol }} requests"
          action: See snowmint_refusals_total for the cause.

      - alert: SnowmintStoreDown
        expr: snowmint_store_up == 0 unless snowmint_store_awaits_recovery == 1
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot use its store, and is living on its reserve"
          action: Bring the store back before the reserve runs out.

      - alert: SnowmintReserveRunningOut
        expr: >-
          (snowmint_time_in_hand_seconds < 180
          or snowmint_ids_in_hand < 180 * rate(snowmint_ids_issued_total[5m]))
          and ignoring (name) snowmint_store_up == 0
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} has under three minutes of {{ $labels.name }} left"
          action: Bring the store back now, or run `snowmint recover` if it awaits that.

      - alert: SnowmintClockEvent
        expr: >-
          increase(snowmint_events_total{kind=~"clock-.*|rebound|paused|fallback-started"}[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} reports {{ $labels.kind }}"
          action: IDs are still unique. Check the host's time service.

      - alert: SnowmintLeadHigh
        expr: snowmint_lead_seconds > 60
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "IDs of {{ $labels.name }} on {{ $labels.instance }} show a time in the future"
          action: After a recovery, wait. Otherwise check the host's clock, and look for crashes on a pinned worker.

      - alert: SnowmintSlotsRunningOut
        expr: max by (job, name) (snowmint_slots_used / (snowmint_slots > 1)) > 0.9
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Over 90% of the worker slots of {{ $labels.name }} are used"
          action: Run fewer nodes, or move to a layout with more worker bits.

      - alert: SnowmintNamespaceEnding
        expr: >-
          min by (job, name) (snowmint_layout_remaining_seconds) < 365 * 86400
          or min by (job, name) (snowmint_ids_left)
          < 365 * 86400 * sum by (job, name) (rate(snowmint_ids_issued_total[1d]))
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.name }} runs out within a year"
          action: Plan a move to a new namespace.

      - alert: SnowmintConnectionsRunningOut
        expr: snowmint_connections / snowmint_max_connections > 0.9
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is near its limit of connections"
          action: Raise max-connections, or add a node.

      - alert: SnowmintReloadFailing
        expr: snowmint_reload_failing == 1
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} still uses its old tokens or certificate"
          action: Its log says what is wrong with the new file.
