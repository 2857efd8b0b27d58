local sensors = { temperature = 1, humidity = 2, illuminance = 3 }
for i = 0, tonumber(arg[1]) - 1 do
  sensors.temperature = (sensors.humidity + sensors.illuminance + i) % 100
  sensors.humidity = sensors.temperature
end
print(sensors.temperature)
