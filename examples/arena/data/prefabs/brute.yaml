entities:
  brute: {Name: null, Enemy: {speed: 40, bite: 25, sight: 90}, Body: [12, 0xa45cff], Health: [24, 24]}
