types:
  Health: {hp: f32, max: {type: f32, default: 100}}
resources:
  Force: 3
entities:
  body:
    Health: [5]
    Aim: {at: arm, more: ["@player"]}
    children:
      arm: {Likes: [{to: body, weight: 2}], id: limb}
      tool: {from: model.gltf}
