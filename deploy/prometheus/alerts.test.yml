# Each case gives the series of a faulty gateway or device and of a sound one, then lists every alert that fires.
rule_files: [alerts.yml]
evaluation_interval: 5m

tests:
  - name: a gateway is down, but not one that restarts or another job
    interval: 5m
    input_series:
      - {series: 'up{job="calibrair", instance="north"}', values: 1 0x4}
      - {series: 'up{job="calibrair", instance="south"}', values: 1 0 1x3}
      - {series: 'up{job="node", instance="north"}', values: 0x5}
    promql_expr_test:
      - expr: &firing group by (alertname, instance, device) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples: []
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="CalibrairGatewayDown", instance="north"}', value: 1}

  - name: the broker is down, but not after a blip
    interval: 5m
    input_series:
      - {series: 'calibrair_broker_connected{instance="north"}', values: 1 0x4}
      - {series: 'calibrair_broker_connected{instance="south"}', values: 1 0 1x3}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples: []
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="CalibrairBrokerDown", instance="north"}', value: 1}

  - name: the store fails, but not for one write
    interval: 5m
    input_series:
      - {series: 'calibrair_store_healthy{instance="north"}', values: 1 0x4}
      - {series: 'calibrair_store_healthy{instance="south"}', values: 1 0 1x3}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples: []
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="CalibrairStoreFailing", instance="north"}', value: 1}

  - name: a reload fails, but not one that is fixed at once
    interval: 5m
    input_series:
      - {series: 'calibrair_last_reload_successful{instance="north"}', values: 1 0x4}
      - {series: 'calibrair_last_reload_successful{instance="south"}', values: 1 0 1x3}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples: []
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="CalibrairReloadFailed", instance="north"}', value: 1}

  - name: a damaged file waits
    interval: 5m
    input_series:
      - {series: 'calibrair_store_damaged_files{instance="north"}', values: 0 0 1x3}
      - {series: 'calibrair_store_damaged_files{instance="south"}', values: 0x5}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples: []
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="CalibrairStoreDamaged", instance="north"}', value: 1}

  - name: the broker refuses a subscription or outputs, but not if that was long ago
    interval: 5m
    input_series:
      - {series: 'calibrair_broker_refused_subscriptions{instance="north"}', values: 1x9}
      - {series: 'calibrair_broker_refused_subscriptions{instance="south"}', values: 0x9}
      - {series: 'calibrair_broker_refused_messages_total{instance="east"}', values: 0+5x9}
      - {series: 'calibrair_broker_refused_messages_total{instance="south"}', values: 7x9}
    promql_expr_test:
      - expr: *firing
        eval_time: 0m
        exp_samples: []
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="CalibrairBrokerRefuses", instance="north"}', value: 1}
          - {labels: '{alertname="CalibrairBrokerRefuses", instance="east"}', value: 1}

  - name: a backlog lasts, but not one that drains
    interval: 5m
    input_series:
      - {series: 'calibrair_backlog_messages{instance="north"}', values: 900x9}
      - {series: 'calibrair_broker_connected{instance="north"}', values: 1x9}
      - {series: 'calibrair_backlog_messages{instance="south"}', values: 900 900 3x7}
      - {series: 'calibrair_broker_connected{instance="south"}', values: 1x9}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples: []
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="CalibrairBacklog", instance="north"}', value: 1}

  - name: many messages are rejected, or any over a bug, but not a rare bad one
    interval: 5m
    input_series:
      - {series: 'calibrair_rejected_messages_total{instance="north", sensor="air", reason="malformed"}', values: 0+20x20}
      - {series: 'calibrair_readings_total{instance="north", sensor="air"}', values: 0+100x20}
      - {series: 'calibrair_rejected_messages_total{instance="south", sensor="air", reason="malformed"}', values: 0+1x20}
      - {series: 'calibrair_readings_total{instance="south", sensor="air"}', values: 0+100x20}
      - {series: 'calibrair_rejected_messages_total{instance="east", reason="internal"}', values: 0+1x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples: []
      - expr: *firing
        eval_time: 1h
        exp_samples:
          - {labels: '{alertname="CalibrairMessagesRejected", instance="north"}', value: 1}
          - {labels: '{alertname="CalibrairMessagesRejected", instance="east"}', value: 1}

  - name: a device is silent, but not one that comes back
    interval: 5m
    input_series:
      - {series: 'calibrair_device_problem{instance="north", sensor="air", device="roof", problem="silent"}', values: 1x20}
      - {series: 'calibrair_device_problem{instance="north", sensor="air", device="yard", problem="silent"}', values: 1x3 stale}
      - {series: 'calibrair_broker_connected{instance="north"}', values: 1x20}
      - {series: 'up{job="calibrair", instance="north"}', values: 1x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples: []
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="CalibrairDeviceSilent", instance="north", device="roof"}', value: 1}

  - name: silence raises nothing while the broker is down, nor for an hour after
    interval: 5m
    input_series:
      - {series: 'calibrair_broker_connected{instance="north"}', values: 0x12 1x30}
      - {series: 'calibrair_live_devices{instance="north", sensor="air"}', values: 0x42}
      - {series: 'calibrair_problem_devices{instance="north", sensor="air", problem="silent"}', values: 3x42}
      - {series: 'calibrair_device_problem{instance="north", sensor="air", device="roof", problem="silent"}', values: 1x42}
      - {series: 'calibrair_device_problem{instance="north", sensor="gas", device="yard", problem="silent"}', values: 1x42}
    promql_expr_test:
      - expr: *firing
        eval_time: 55m
        exp_samples:
          - {labels: '{alertname="CalibrairBrokerDown", instance="north"}', value: 1}
      - expr: *firing
        eval_time: 110m
        exp_samples: []
      - expr: *firing
        eval_time: 3h
        exp_samples:
          - {labels: '{alertname="CalibrairNetworkSilent", instance="north"}', value: 1}
          - {labels: '{alertname="CalibrairDeviceSilent", instance="north", device="yard"}', value: 1}

  - name: silence raises nothing just after the gateway was down
    interval: 5m
    input_series:
      - {series: 'up{job="calibrair", instance="north"}', values: 0x12 1x30}
      - {series: 'calibrair_device_problem{instance="north", sensor="air", device="roof", problem="silent"}', values: _x13 1x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 110m
        exp_samples: []
      - expr: *firing
        eval_time: 3h
        exp_samples:
          - {labels: '{alertname="CalibrairDeviceSilent", instance="north", device="roof"}', value: 1}

  - name: a silent network is one alert, but not while a device still sends
    interval: 5m
    input_series:
      - {series: 'calibrair_live_devices{instance="north", sensor="air"}', values: 0x12}
      - {series: 'calibrair_problem_devices{instance="north", sensor="air", problem="silent"}', values: 3x12}
      - {series: 'calibrair_device_problem{instance="north", sensor="air", device="roof", problem="silent"}', values: 1x12}
      - {series: 'calibrair_live_devices{instance="south", sensor="air"}', values: 1x12}
      - {series: 'calibrair_problem_devices{instance="south", sensor="air", problem="silent"}', values: 3x12}
      - {series: 'calibrair_device_problem{instance="south", sensor="air", device="roof", problem="silent"}', values: 1x12}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples: []
      - expr: *firing
        eval_time: 45m
        exp_samples:
          - {labels: '{alertname="CalibrairNetworkSilent", instance="north"}', value: 1}
          - {labels: '{alertname="CalibrairDeviceSilent", instance="south", device="roof"}', value: 1}

  - name: each hardware fault lasts, but not an hour at the ceiling
    interval: 5m
    input_series:
      - {series: 'calibrair_device_problem{instance="north", sensor="air", device="stuck", problem="stuck"}', values: 1x30}
      - {series: 'calibrair_device_problem{instance="north", sensor="air", device="near_zero", problem="near_zero"}', values: 1x30}
      - {series: 'calibrair_device_problem{instance="north", sensor="air", device="saturated", problem="saturated"}', values: 1x30}
      - {series: 'calibrair_device_problem{instance="north", sensor="air", device="channels_disagree", problem="channels_disagree"}', values: 1x30}
      - {series: 'calibrair_device_problem{instance="north", sensor="air", device="no_signal", problem="no_signal"}', values: 1x30}
      - {series: 'calibrair_device_problem{instance="north", sensor="air", device="bonfire", problem="saturated"}', values: 1x12 stale}
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: []
      - expr: *firing
        eval_time: 130m
        exp_samples:
          - {labels: '{alertname="CalibrairDeviceFaulty", instance="north", device="stuck"}', value: 1}
          - {labels: '{alertname="CalibrairDeviceFaulty", instance="north", device="near_zero"}', value: 1}
          - {labels: '{alertname="CalibrairDeviceFaulty", instance="north", device="saturated"}', value: 1}
          - {labels: '{alertname="CalibrairDeviceFaulty", instance="north", device="channels_disagree"}', value: 1}
          - {labels: '{alertname="CalibrairDeviceFaulty", instance="north", device="no_signal"}', value: 1}

  - name: a covariate fails
    interval: 5m
    input_series:
      - {series: 'calibrair_device_problem{instance="north", sensor="air", device="roof", problem="humidity_saturated"}', values: 1x30}
      - {series: 'calibrair_device_problem{instance="north", sensor="air", device="yard", problem="missing_input"}', values: 1x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: []
      - expr: *firing
        eval_time: 130m
        exp_samples:
          - {labels: '{alertname="CalibrairInputFaulty", instance="north", device="roof"}', value: 1}
          - {labels: '{alertname="CalibrairInputFaulty", instance="north", device="yard"}', value: 1}

  - name: a device drifts, but a high score or a shift of inputs is no drift
    interval: 5m
    input_series:
      - {series: 'calibrair_device_problem{instance="north", sensor="air", device="roof", problem="drift"}', values: 1x20}
      - {series: 'calibrair_device_drift_score{instance="north", sensor="air", device="yard"}', values: 1.4x20}
      - {series: 'calibrair_device_input_distance_ratio{instance="north", sensor="air", device="yard"}', values: 0.9x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples: []
      - expr: *firing
        eval_time: 70m
        exp_samples:
          - {labels: '{alertname="CalibrairDeviceDrifting", instance="north", device="roof"}', value: 1}

  - name: the reference contradicts a device
    interval: 5m
    input_series:
      - {series: 'calibrair_device_problem{instance="north", sensor="air", device="roof", problem="reference_error"}', values: 1x90}
    promql_expr_test:
      - expr: *firing
        eval_time: 5h
        exp_samples: []
      - expr: *firing
        eval_time: 7h
        exp_samples:
          - {labels: '{alertname="CalibrairReferenceError", instance="north", device="roof"}', value: 1}

  - name: a reference stops, but not one that runs a day late
    interval: 5m
    input_series:
      - {series: 'calibrair_device_reference_timestamp_seconds{instance="north", sensor="air", device="roof"}', values: 0x1000}
      - {series: 'calibrair_device_reference_timestamp_seconds{instance="north", sensor="air", device="yard"}', values: -86400+300x1000}
    promql_expr_test:
      - expr: *firing
        eval_time: 60h
        exp_samples: []
      - expr: *firing
        eval_time: 74h
        exp_samples:
          - {labels: '{alertname="CalibrairReferenceStale", instance="north", device="roof"}', value: 1}

  - name: the season leaves the training range, but not two days of smoke
    interval: 5m
    input_series:
      - {series: 'calibrair_fleet_out_of_range_ratio{instance="north", sensor="air"}', values: 0.8x1000}
      - {series: 'calibrair_fleet_out_of_range_ratio{instance="south", sensor="air"}', values: 0.8x576 0.1x424}
    promql_expr_test:
      - expr: *firing
        eval_time: 48h
        exp_samples: []
      - expr: *firing
        eval_time: 74h
        exp_samples:
          - {labels: '{alertname="CalibrairModelOutOfRange", instance="north"}', value: 1}

  - name: problems outnumber their series
    interval: 5m
    input_series:
      - {series: 'calibrair_visit_devices{instance="north", sensor="air"}', values: 2x20}
      - {series: 'calibrair_device_visit_priority{instance="north", sensor="air", device="roof"}', values: 4x20}
      - {series: 'calibrair_visit_devices{instance="south", sensor="air"}', values: 1x20}
      - {series: 'calibrair_device_visit_priority{instance="south", sensor="air", device="roof"}', values: 4x20}
      - {series: 'calibrair_visit_devices{instance="east", sensor="air"}', values: 1x20}
      - {series: 'calibrair_devices{instance="east", sensor="air"}', values: 9x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples: []
      - expr: *firing
        eval_time: 70m
        exp_samples:
          - {labels: '{alertname="CalibrairProblemsUnlisted", instance="north"}', value: 1}
          - {labels: '{alertname="CalibrairProblemsUnlisted", instance="east"}', value: 1}
