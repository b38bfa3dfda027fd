# Test with: promtool test rules deploy/prometheus/alerts.test.yml
groups:
  - name: calibrair-gateway
    rules:
      - alert: CalibrairGatewayDown
        expr: up{job="calibrair"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Gateway {{ $labels.instance }} does not answer.
          action: Run `systemctl status calibrair` on it. If it runs, check `metrics.host` and the network.

      - alert: CalibrairBrokerDown
        expr: calibrair_broker_connected == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Gateway {{ $labels.instance }} has no broker.
          action: Run `journalctl -u calibrair`, which gives the cause.

      - alert: CalibrairBrokerRefuses
        expr: calibrair_broker_refused_subscriptions > 0 or increase(calibrair_broker_refused_messages_total[15m]) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The broker refuses subscriptions or messages of gateway {{ $labels.instance }}.
          action: Grant the gateway's user those topics in the broker's access list.

      - alert: CalibrairBacklog
        expr: calibrair_backlog_messages > 500 and calibrair_broker_connected == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The broker cannot keep up with gateway {{ $labels.instance }}.
          action: Check the broker's load and the link to it.

      - alert: CalibrairStoreFailing
        expr: calibrair_store_healthy == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Gateway {{ $labels.instance }} cannot write its history or state.
          action: Free some space, or replace the card. Calibration goes on meanwhile.

      - alert: CalibrairStoreDamaged
        expr: calibrair_store_damaged_files > 0
        labels: {severity: warning}
        annotations:
          summary: Gateway {{ $labels.instance }} has set a damaged file aside.
          action: Check the card, then move the `*.damaged` files out of `state_dir`.

      - alert: CalibrairReloadFailed
        expr: calibrair_last_reload_successful == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Gateway {{ $labels.instance }} refused its new config or bundle.
          action: Run `gateway check`, fix what it lists and reload. Until then, a restart would fail.

      - alert: CalibrairMessagesRejected
        expr: |
          sum by (instance, sensor) (rate(calibrair_rejected_messages_total[1h]))
            > 0.05 * sum by (instance, sensor) (rate(calibrair_readings_total[1h]))
          or sum by (instance, sensor) (rate(calibrair_rejected_messages_total{reason=~"internal|too_many_devices"}[1h])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Gateway {{ $labels.instance }} is rejecting messages.
          action: Run `journalctl -u calibrair`, which names the topic and the reason.

  - name: calibrair-devices
    rules:
      # A gateway that is cut off, or has been for much of the last hour, cannot tell who is silent.
      - record: instance:calibrair_deaf
        expr: |
          group by (instance) (
            calibrair_broker_connected == 0
            or avg_over_time(calibrair_broker_connected[1h]) < 0.9
            or avg_over_time(up{job="calibrair"}[1h]) < 0.9
          )

      - record: instance_sensor:calibrair_all_silent
        expr: |
          calibrair_live_devices == 0 and on (instance, sensor) calibrair_problem_devices{problem="silent"} >= 3

      - alert: CalibrairNetworkSilent
        expr: instance_sensor:calibrair_all_silent unless on (instance) instance:calibrair_deaf
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: Every {{ $labels.sensor }} device is silent.
          action: Check what they share, such as Wi-Fi, a bridge or a topic, before you visit any.

      - alert: CalibrairDeviceSilent
        expr: |
          calibrair_device_problem{problem="silent"}
          unless on (instance) instance:calibrair_deaf
          unless on (instance, sensor) instance_sensor:calibrair_all_silent
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.sensor }}/{{ $labels.device }} is silent."
          action: Check its power and network. Set `ignore` for a retired unit.

      - alert: CalibrairDeviceFaulty
        expr: calibrair_device_problem{problem=~"stuck|near_zero|saturated|channels_disagree|no_signal"}
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.sensor }}/{{ $labels.device }} has a hardware fault: {{ $labels.problem }}."
          action: Visit the unit. `gateway status` says what to look for.

      - alert: CalibrairInputFaulty
        expr: calibrair_device_problem{problem=~"humidity_saturated|missing_input"}
        for: 2h
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.sensor }}/{{ $labels.device }} is calibrated without a sound input: {{ $labels.problem }}."
          action: Replace that sensor on the next visit. `gateway status` names it.

      - alert: CalibrairDeviceDrifting
        expr: calibrair_device_problem{problem="drift"}
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.sensor }}/{{ $labels.device }} has drifted from its peers."
          action: Look for a new source nearby; otherwise clean or replace the sensor, then set `replaced`.

      - alert: CalibrairReferenceError
        expr: calibrair_device_problem{problem="reference_error"}
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.sensor }}/{{ $labels.device }} disagrees with its reference."
          action: Check that it still stands beside the reference; if so, service it or retrain.

      - alert: CalibrairReferenceStale
        expr: |
          max by (instance, sensor, device) (time() - calibrair_device_reference_timestamp_seconds > 2 * 86400)
          unless on (instance) instance:calibrair_deaf
        for: 1d
        labels: {severity: info}
        annotations:
          summary: The reference beside {{ $labels.sensor }}/{{ $labels.device }} sends nothing new.
          action: Check its feed, or take the unit off `beside`. Its adjustment stays.

      - alert: CalibrairModelOutOfRange
        expr: calibrair_fleet_out_of_range_ratio > 0.5
        for: 3d
        labels: {severity: info}
        annotations:
          summary: Most {{ $labels.sensor }} readings lie outside the model's training range.
          action: No visit is needed. Co-locate in this season and retrain.

      - alert: CalibrairProblemsUnlisted
        expr: |
          sum by (instance) (calibrair_visit_devices)
          > (count by (instance) (calibrair_device_visit_priority) or 0 * sum by (instance) (calibrair_devices))
          unless on (instance) instance:calibrair_deaf
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Gateway {{ $labels.instance }} has more problems than series, so some raise no alert.
          action: Run `gateway status`, which lists them all, or raise `metrics.max_devices`.
