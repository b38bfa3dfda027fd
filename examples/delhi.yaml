# Alphasense O3 and NO2 cells in Delhi, every minute, in two seasons (Sahu et al. 2021).
#   trainer fetch delhi
#   trainer export --config examples/delhi.yaml --sensor delhi-o3
sensors:
  delhi-o3:
    bundle: ../models/delhi-o3
    training: &delhi
      data: ../data/delhi/{device}(*).csv      # DD1(Jun).csv and DD1(Oct).csv
      timezone: Asia/Kolkata
      where: {Valid: 1}
      inputs: [o3op1, o3op2, no2op1, no2op2, temperature, humidity]
      reference: Ref. O3

  delhi-no2:
    bundle: ../models/delhi-no2
    training:
      <<: *delhi
      inputs: [no2op1, no2op2, o3op1, o3op2, temperature, humidity]
      reference: Ref. NO2
