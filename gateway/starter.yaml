# Calibrair. Paths are relative to this file. `gateway check` validates it; docs/configuration.md lists every key.

mqtt:
  host: 127.0.0.1
  port: 1883
  # username: calibrair
  # password_file: secrets/mqtt-password
  # tls: true

metrics:                       # /metrics for Prometheus, and `gateway status`
  host: 127.0.0.1
  port: 19725

state_dir: state               # history, windows and drift baselines

# home_assistant: true

sensors:
  shinyei:                     # a sensor type: one model, any number of devices
    topic: sensors/shinyei/{device}    # flat JSON: {"time": ..., "pm25": 21, "temperature": 11.4, "humidity": 72}
    bundle: models/shinyei     # leave this out to only record, for a co-location that starts today
    training:                  # simulated, for a first try: give --data, or name your co-location files here
      simulate: {devices: 3, days: 30, step: 10min}

  # street:
  #   format: tasmota          # a device family brings its own topics and fields
  #   timezone: Europe/Berlin
  #   bundle: models/street
