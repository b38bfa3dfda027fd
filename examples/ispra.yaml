# Ten AirSensEUR boxes at Ispra, every minute, for 13 days (European Commission JRC, Gerboles et al.).
# There is no direct download: docs/data.md says how the files, one for each box, are laid out.
#   trainer export --config examples/ispra.yaml --sensor pms5003
sensors:
  pms5003:
    bundle: ../models/pms5003
    training:
      data: ../data/ispra/{device}.csv
      inputs: {pm10: 5310CAT, temperature: SHT31TE, humidity: SHT31HE}
      reference: ref_5310CAT

  opc-n3:
    bundle: ../models/opc-n3
    training:
      data: ../data/ispra/{device}.csv
      inputs: {pm10: OPCN3PM10, temperature: SHT31TE, humidity: SHT31HE}
      reference: ref_OPCN3PM10
