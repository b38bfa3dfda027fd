# The US EPA's example files: three units, every minute, and an hourly AirNowTech export in a long layout.
# The EPA calls the sensor fictitious, so these files show formats and support no claim about accuracy.
#   trainer fetch epa
#   trainer export --config examples/epa.yaml
sensors:
  toucan:
    bundle: ../models/toucan
    training:
      data: ../data/epa/toco_toucan_{device}_raw.csv
      timezone: UTC-5
      inputs: [pm25, temperature, humidity]
      reference:
        data: ../data/epa/airnowtech_example_reference_data.csv
        column: PM2.5-88101
        where: {QC Code: 0}
