# Prometheus alert rules. The thresholds suit a consumer that should be seconds behind.
groups:
  - name: hark
    rules:
      - alert: HarkRecordHeld
        expr: hark_held_records > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.listener }} holds a failing record in {{ $labels.topic }}/{{ $labels.partition }}"
          description: "hark status on {{ $labels.instance }} names the record and its error. Fix the cause, or skip the record."

      - alert: HarkListenerWaiting
        expr: hark_listener_problem == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.listener }} waits for a broker or a topic, or is at its dead-letter limit"
          description: "hark status on {{ $labels.instance }} says which. A restart will not help."

      - alert: HarkOffsetsMissed
        # A gap is mostly found at start, before the first scrape, and increase() does not see that.
        expr: >
          increase(hark_missed_offsets_total[15m]) > 0
          or (hark_missed_offsets_total > 0 unless last_over_time(hark_missed_offsets_total[1h] offset 15m))
        labels: {severity: critical}
        annotations:
          summary: "Records left the log before {{ $labels.listener }} read them"
          description: "The log of {{ $labels.instance }} has the offsets. Raise the topic's retention, or consume faster."

      - alert: HarkFallingBehind
        expr: max by (job, instance, listener, topic) (hark_oldest_unfinished_age_seconds) > 900
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.listener }} is over 15 minutes behind on {{ $labels.topic }}"
          description: "If no record is held, raise concurrency, order by key, or run more copies."

      - alert: HarkDeadLettering
        expr: >
          sum by (job, listener) (
            increase(hark_records_total{outcome="dead_lettered"}[15m]) > 0
            or (hark_records_total{outcome="dead_lettered"} > 0 unless last_over_time(hark_records_total[1h] offset 15m))
          )
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.listener }} has dead-lettered records"
          description: "hark replay --dry-run lists them with their errors."

      - alert: HarkListenerPaused
        expr: hark_listener_state{state="paused"} == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.listener }} has been paused for an hour"
          description: "hark resume on {{ $labels.instance }} ends the pause."

      - alert: HarkNotReady
        expr: hark_ready == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "A listener of {{ $labels.instance }} has never joined its group"
          description: "Its log gives the cause. hark check tests the folder's access to the cluster."

      - alert: HarkRebalancing
        expr: increase(kafka_consumer_coordinator_rebalance_total[15m]) > 20
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Group {{ $labels.group }} keeps rebalancing"
          description: "Look for a member that restarts, or that loses its connection to the coordinator."
