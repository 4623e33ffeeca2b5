# For `promtool test rules`: which alerts fire, and on what.
rule_files: [../../../deploy/alerts.yml]
evaluation_interval: 1m
tests:
  - name: a store outage warns at once, and pages as each reserve runs low
    interval: 1m
    input_series:
      - { series: 'snowmint_store_up{job="ids",instance="a"}', values: 0x20 }
      - { series: 'snowmint_time_in_hand_seconds{job="ids",instance="a",name="t"}', values: 600-60x10 }
      - { series: 'snowmint_ids_in_hand{job="ids",instance="a",name="n"}', values: 6000-600x10 }
      - { series: 'snowmint_ids_issued_total{job="ids",instance="a",name="n"}', values: 0+600x10 }
      # A young node holds little, and that is no cause for alarm while its store answers.
      - { series: 'snowmint_store_up{job="ids",instance="b"}', values: 1x20 }
      - { series: 'snowmint_time_in_hand_seconds{job="ids",instance="b",name="t"}', values: 10x20 }
    promql_expr_test:
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: [{ labels: '{alertname="SnowmintStoreDown"}', value: 1 }]
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="SnowmintStoreDown"}', value: 1 }
          - { labels: '{alertname="SnowmintReserveRunningOut"}', value: 2 }

  - name: only nodes of one job must share a store
    interval: 1m
    input_series:
      - { series: 'snowmint_info{job="split",instance="a",store="1"}', values: 1x5 }
      - { series: 'snowmint_info{job="split",instance="b",store="2"}', values: 1x5 }
      - { series: 'snowmint_info{job="whole",instance="c",store="3"}', values: 1x5 }
      - { series: 'snowmint_info{job="whole",instance="d",store="3"}', values: 1x5 }
      - { series: 'snowmint_info{job="whole",instance="e",store="none"}', values: 1x5 }
      - { series: 'snowmint_events_total{instance="a",kind="store-went-back"}', values: 0 0 1 1 1 }
      - { series: 'snowmint_events_total{instance="a",kind="clock-skew"}', values: 0 0 1 1 1 }
      - { series: 'snowmint_events_total{instance="a",kind="resumed"}', values: 0 0 1 1 1 }
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples:
          - { labels: '{alertname="SnowmintStoresDiffer"}', value: 1 }
          - { labels: '{alertname="SnowmintStoreLostWrites"}', value: 1 }
          - { labels: '{alertname="SnowmintClockEvent"}', value: 1 }

  - name: ends are seen coming, and a layout with one slot is not called full
    interval: 1m
    input_series:
      - { series: 'snowmint_layout_remaining_seconds{job="ids",name="old"}', values: 1000000x90 }
      - { series: 'snowmint_layout_remaining_seconds{job="ids",name="new"}', values: 99000000x90 }
      - { series: 'snowmint_ids_left{job="ids",name="few"}', values: 100000x90 }
      - { series: 'snowmint_ids_issued_total{job="ids",name="few"}', values: 0+600x90 }
      - { series: 'snowmint_slots{job="ids",name="old"}', values: 32x90 }
      - { series: 'snowmint_slots_used{job="ids",name="old"}', values: 31x90 }
      - { series: 'snowmint_slots{job="ids",name="new"}', values: 1x90 }
      - { series: 'snowmint_slots_used{job="ids",name="new"}', values: 1x90 }
    promql_expr_test:
      - expr: *firing
        eval_time: 80m
        exp_samples:
          - { labels: '{alertname="SnowmintNamespaceEnding"}', value: 2 }
          - { labels: '{alertname="SnowmintSlotsRunningOut"}', value: 1 }

  - name: a recovery warns once for each job, whichever way it shows, and then clears
    interval: 1m
    input_series:
      - { series: 'snowmint_store_generation{job="running",instance="a"}', values: 0x4 1x90 }
      - { series: 'snowmint_store_generation{job="running",instance="b"}', values: 0x4 1x90 }
      - { series: 'snowmint_events_total{job="running",instance="a",kind="new-generation"}', values: 0x4 1x90 }
      - { series: 'snowmint_events_total{job="running",instance="b",kind="new-generation"}', values: 0x4 1x90 }
      - { series: 'snowmint_store_generation{job="replaced",instance="c"}', values: 3x2 stale }
      - { series: 'snowmint_store_generation{job="replaced",instance="d"}', values: _x5 4x90 }
      - { series: 'snowmint_events_total{job="replaced",instance="d",kind="new-generation"}', values: _x5 1x90 }
      - { series: 'snowmint_store_generation{job="same-number",instance="e"}', values: 2x95 }
      - { series: 'snowmint_events_total{job="same-number",instance="e",kind="new-generation"}', values: 0x4 1x90 }
      - { series: 'snowmint_store_generation{job="calm",instance="f"}', values: 7x95 }
    promql_expr_test:
      - { expr: *firing, eval_time: 3m, exp_samples: [] }
      - expr: *firing
        eval_time: 10m
        exp_samples: [{ labels: '{alertname="SnowmintNewGeneration"}', value: 3 }]
      - { expr: *firing, eval_time: 80m, exp_samples: [] }

  - name: a refusal pages for as long as it lasts, and is not called an outage
    interval: 1m
    input_series:
      - { series: 'snowmint_store_up{job="ids",instance="a"}', values: 0x120 1x10 }
      - { series: 'snowmint_store_awaits_recovery{job="ids",instance="a"}', values: 1x120 0x10 }
      - { series: 'snowmint_store_up{job="down",instance="b"}', values: 0x120 1x10 }
      - { series: 'snowmint_store_awaits_recovery{job="down",instance="b"}', values: 0x130 }
    promql_expr_test:
      - expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 110m
        exp_samples:
          - { labels: '{alertname="SnowmintAwaitsRecovery",job="ids"}', value: 1 }
          - { labels: '{alertname="SnowmintStoreDown",job="down"}', value: 1 }
      - { expr: *firing, eval_time: 125m, exp_samples: [] }

  - name: a gap that was too small and a lost slot are told, and a trusted fail-over is not
    interval: 1m
    input_series:
      - { series: 'snowmint_events_total{instance="a",kind="gap-too-small"}', values: 0 0 1 1 1 }
      - { series: 'snowmint_events_total{instance="a",kind="slot-lost"}', values: 0 0 1 1 1 }
      - { series: 'snowmint_events_total{instance="b",kind="lineage-changed"}', values: 0 0 1 1 1 }
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples:
          - { labels: '{alertname="SnowmintGapTooSmall"}', value: 1 }
          - { labels: '{alertname="SnowmintSlotLost"}', value: 1 }
