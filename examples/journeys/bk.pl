bus(ash, bay).
bus(bay, cove).
bus(cove, dale).
bus(elm, ford).
bus(isle, kirk).
bus(kirk, lea).

train(dale, elm).
train(ford, glen).
train(glen, holt).
train(holt, isle).
