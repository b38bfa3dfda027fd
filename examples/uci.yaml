# Five metal-oxide sensors in one box, hourly, for 13 months (De Vito et al. 2008). For research only.
#   trainer fetch uci
#   trainer export --config examples/uci.yaml --sensor uci-co
sensors:
  uci-co:
    bundle: ../models/uci-co
    training: &uci
      data: ../data/uci/AirQualityUCI.csv      # or AirQualityUCI.xlsx
      missing: -200
      inputs:
        s1: PT08.S1(CO)
        s2: PT08.S2(NMHC)
        s3: PT08.S3(NOx)
        s4: PT08.S4(NO2)
        s5: PT08.S5(O3)
        temperature: T
        humidity: RH
      reference: {column: CO(GT), unit: mg/m³}
      unit: ppm

  uci-no2:
    bundle: ../models/uci-no2
    training:
      <<: *uci
      inputs: {s4: PT08.S4(NO2), s1: PT08.S1(CO), s2: PT08.S2(NMHC), s3: PT08.S3(NOx), s5: PT08.S5(O3), temperature: T, humidity: RH}
      reference: {column: NO2(GT), unit: µg/m³}
      unit: ppb
