entities:
  wasp: {Name: null, Enemy: {speed: 115, bite: 8, sight: 900}, Body: [4, 0xffb347], Health: [1, 1]}
