entities:
  bullet: {Name: null, Bullet: {speed: 660, range: 620, power: 1}, Body: [8, 0xffe9a8]}
