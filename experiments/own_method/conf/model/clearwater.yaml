_target_: clearwater.ClearWater
width: 16
