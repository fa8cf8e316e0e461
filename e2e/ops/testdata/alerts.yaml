# For promtool test rules. Process a starts with its counters above 0, b's rise later, and c's never do.
rule_files: [../../../deploy/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'hark_missed_offsets_total{instance="a", listener="a"}', values: 95x60}
      - {series: 'hark_missed_offsets_total{instance="b", listener="b"}', values: 0+0x29 7x30}
      - {series: 'hark_missed_offsets_total{instance="c", listener="c"}', values: 0+0x60}
      - {series: 'hark_records_total{instance="a", listener="a", outcome="dead_lettered"}', values: 3x60}
      - {series: 'hark_records_total{instance="b", listener="b", outcome="dead_lettered"}', values: 0+0x29 1x30}
      - {series: 'hark_records_total{instance="c", listener="c", outcome="dead_lettered"}', values: 0+0x60}
    promql_expr_test:
      - expr: count by (listener) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples: [{labels: '{listener="a"}', value: 2}]
      - expr: count by (listener) (ALERTS{alertstate="firing"})
        eval_time: 35m
        exp_samples: [{labels: '{listener="b"}', value: 2}]
      - expr: ALERTS
        eval_time: 55m
