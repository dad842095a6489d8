format: 1
histories:
  app: CiDAEeKtnAEAAMCwBq6cAQAAwBHirZwBAAAAAAAIAAAAABIEAgABABrNAQAAlkQAAJZEAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAaQHEAQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAIAAJZEAECDRAAAFkUijAEAAAAAAAAAAAAAAAAAAAAAxAGZAQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAACoaaQBpvfZaZna9phsJoGoAaRFHXGZ2LbccCVA5ilMh
metadata:
  name: shop.web-f961945382
  namespace: snug-system
state:
  advice: fewer
  goneSince: "2026-03-02T09:30:00Z"
  plan:
    applied:
      app:
        atLeast:
        - 250
        - 268435456
        atMost:
        - 250
        - 268435456
        memoryLimit: 7
        min:
        - 250
        - 268435456
    disruption:
      at: "2026-03-02T09:30:00Z"
      evicted: true
      name: web-0
      pod: pod
      was:
        limit:
        - 250
        - 268435456
        request:
        - 250
        - 268435456
    floors:
      app:
        request:
        - 250
        - 268435456
        until: "2026-03-02T09:30:00Z"
    noEvictionUntil: "2026-03-02T09:30:00Z"
    noRoomFor:
    - true
    - true
    noRoomUntil: "2026-03-02T09:30:00Z"
    originals:
      revision:
        app:
          limit:
          - 250
          - 268435456
          request:
          - 250
          - 268435456
    quotaShare:
      limit:
      - 250
      - 268435456
      request:
      - 250
      - 268435456
    raisedAt: "2026-03-02T09:30:00Z"
    refusals:
      pod:
        message: "no"
        reason: ResizeRefused
        request:
        - 250
        - 268435456
        until: "2026-03-02T09:30:00Z"
    resizedAt: "2026-03-02T09:30:00Z"
    setback:
      cause: a restart
      count: 1
      until: "2026-03-02T09:30:00Z"
    step:
      done: "2026-03-02T09:30:00Z"
      previous:
        app:
          atLeast:
          - 250
          - 268435456
          atMost:
          - 250
          - 268435456
          memoryLimit: 7
          min:
          - 250
          - 268435456
      started: "2026-03-02T09:30:00Z"
      tried: "2026-03-02T09:30:00Z"
    template:
      containers:
      - name: app
        role: Sidecar
        size:
          limit:
          - 250
          - 268435456
          request:
          - 250
          - 268435456
      guessedFrom: revision
  recommendations:
    app:
      doubt: young
      memoryLimit: 3
      reason:
      - basis: BusyUse
        observed: 1
      - basis: OOMKill
        observed: 2
      request:
      - 250
      - 268435456
workload:
  group: apps
  kind: Deployment
  name: web
  namespace: shop
