# Canary-S PM2.5 sensors at Denver's monitoring sites, hourly (Considine et al. 2021).
# A wide layout: each unit has its group of columns, and each site a reference column.
#   trainer fetch denver
#   trainer export --config examples/denver.yaml --sensor canary
sensors:
  canary:
    bundle: ../models/canary
    training:
      data: ../data/denver/Raw_collocated_data.csv
      missing: -1
      devices: [CS1, CS2, CS3, CS4, CS5]       # CS7 is faulty for much of the time
      inputs:
        pm25: {column: "PM2_5(*({device})/Canary-S)", below: 1500}
        temperature: "tempf(*({device})/Canary-S)"
        humidity: "humidity(*({device})/Canary-S)"
      reference:
        column: PM2.5({site}/AirNow)
        beside: {CS1: NJH, CS2: I-25 Globeville, CS3: I-25 Globeville, CS4: I-25 Globeville, CS5: La Casa}

  canary-later:                                # two other units, months later
    bundle: ../models/canary-later
    training:
      data: ../data/denver/test-set*.csv
      missing: -1
      inputs:
        pm25: {column: "PM2_5(*({device})/Canary-S)", below: 1500}
        temperature: {column: "Temp(*({device})/Canary-S)", unit: °F}
        humidity: "Hmdty(*({device})/Canary-S)"
      reference:
        column: PM2.5({site}/AirNow)
        beside: {CS13: CAMP, CS16: I-25 Denver}

  canary-cleaned:                              # the same two units, as the study cleaned them
    bundle: ../models/canary-cleaned
    training:
      data: ../data/denver/Cleaned_test_data.csv
      inputs:
        pm25: PM2.5_A
        temperature: {column: Temperature, unit: °F}
        humidity: Humidity
      reference: AirNow
