"""The whole product on one machine, in simulated air: a model, a broker, the real gateway and a fleet of sensors."""
