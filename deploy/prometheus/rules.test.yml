# promtool test rules deploy/prometheus/rules.test.yml
# In each case `door` goes wrong, and `hall` stays well or only stumbles.
rule_files: [rules.yml]
tests:
  - name: a camera is not watched, and later nothing answers
    interval: 1m
    input_series:
      - { series: 'portico_watching{camera="door", worker="serve"}', values: 1 0 0 stale }
      - { series: 'portico_watching{camera="door", worker="recognize-1"}', values: 1 1 1 stale }
      - { series: 'portico_watching{camera="hall", worker="serve"}', values: 1 1 1 stale }
    alert_rule_test:
      - { eval_time: 0m, alertname: PorticoNotWatching }
      - eval_time: 1m
        alertname: PorticoNotWatching
        exp_alerts:
          - exp_labels: { severity: critical, camera: door }
            exp_annotations: { summary: Portico is not watching door }
      - eval_time: 3m
        alertname: PorticoNotWatching
        exp_alerts:
          - { exp_labels: { severity: critical }, exp_annotations: { summary: Portico is not watching any camera } }

  - name: a camera that is down or has vanished
    interval: 1m
    input_series:
      - { series: 'portico_camera_up{camera="door"}', values: 1 1 0x10 }
      - { series: 'portico_camera_up{camera="yard"}', values: 1 1 stale }
      - { series: 'portico_camera_up{camera="hall"}', values: 1 1 1 1 1 0 1x10 }
    alert_rule_test:
      - { eval_time: 3m, alertname: PorticoCameraDown }
      - eval_time: 5m
        alertname: PorticoCameraDown
        exp_alerts:
          - { exp_labels: { severity: critical, camera: door }, exp_annotations: { summary: Camera door is down } }
          - { exp_labels: { severity: critical, camera: yard }, exp_annotations: { summary: Camera yard is down } }

  - name: lasting overload
    interval: 1m
    input_series:
      - { series: 'portico_frames_dropped_total{camera="door", reason="late"}', values: 0+60x20 }
      - { series: 'portico_frames_dropped_total{camera="hall", reason="late"}', values: 0x16 300x4 }
      - { series: 'portico_backlog_age_seconds{stream="faces"}', values: 0+1x20 }
      - { series: 'portico_backlog_age_seconds{stream="frames"}', values: 0x19 14 }
      - { series: 'portico_naming_latency_seconds_bucket{camera="door", le="1.0"}', values: 0+8x20 }
      - { series: 'portico_naming_latency_seconds_bucket{camera="door", le="2.0"}', values: 0+10x20 }
      - { series: 'portico_naming_latency_seconds_bucket{camera="door", le="+Inf"}', values: 0+10x20 }
      - { series: 'portico_naming_latency_seconds_bucket{camera="hall", le="1.0"}', values: 0+99x20 }
      - { series: 'portico_naming_latency_seconds_bucket{camera="hall", le="+Inf"}', values: 0+100x20 }
    alert_rule_test:
      - eval_time: 20m
        alertname: PorticoFramesShed
        exp_alerts:
          - { exp_labels: { severity: warning, camera: door }, exp_annotations: { summary: Camera door loses frames } }
      - eval_time: 20m
        alertname: PorticoBacklogOld
        exp_alerts:
          - exp_labels: { severity: warning, stream: faces }
            exp_annotations: { summary: The faces stream is over 5 s behind }
      - eval_time: 20m
        alertname: PorticoNamingSlow
        exp_alerts:
          - exp_labels: { severity: warning, camera: door }
            exp_annotations: { summary: Names from camera door take over a second }

  - name: the last worker of a role goes away
    interval: 1m
    input_series:
      - { series: 'portico_frames_total{camera="door"}', values: 0+900x4 stale }
      - { series: 'portico_workers{role="alignment"}', values: 2 2 1x10 }
      - { series: 'portico_workers{role="recognition"}', values: 1x4 stale }
    alert_rule_test:
      - { eval_time: 5m, alertname: PorticoWorkerMissing }
      - eval_time: 8m
        alertname: PorticoWorkerMissing
        exp_alerts:
          - exp_labels: { severity: critical, role: capture }
            exp_annotations: { summary: No capture worker is running }
          - exp_labels: { severity: critical, role: recognition }
            exp_annotations: { summary: No recognition worker is running }

  - name: a receiver keeps failing
    interval: 1m
    input_series:
      - { series: 'portico_delivery_failing{receiver="webhook:door"}', values: 0 1x10 }
      - { series: 'portico_delivery_failing{receiver="webhook:hall"}', values: 0 1 1 0 1x10 }
    alert_rule_test:
      - eval_time: 7m
        alertname: PorticoDeliveriesFailing
        exp_alerts:
          - exp_labels: { severity: warning, receiver: "webhook:door" }
            exp_annotations: { summary: "Events do not reach webhook:door" }

  - name: a lamp fails after five hours; hall has a few poor faces and many strangers, and yard too few to tell
    interval: 5m
    input_series:
      - { series: 'portico_passages_total{camera="door", outcome="named"}', values: 0+2x60 120x36 }
      - { series: 'portico_passages_total{camera="door", outcome="poor_quality"}', values: 0x60 2+2x36 }
      - { series: 'portico_passages_total{camera="hall", outcome="no_match"}', values: 0+9x97 }
      - { series: 'portico_passages_total{camera="hall", outcome="poor_quality"}', values: 0+1x97 }
      - { series: 'portico_passages_total{camera="yard", outcome="poor_quality"}', values: 0x60 5x36 }
    alert_rule_test:
      - { eval_time: 5h30m, alertname: PorticoFacesPoor }
      - eval_time: 7h30m
        alertname: PorticoFacesPoor
        exp_alerts:
          - exp_labels: { severity: warning, camera: door }
            exp_annotations: { summary: Many faces at camera door are too poor to judge }

  - name: a camera is moved after five hours; hall always sees strangers from afar, and yard sees too few to tell
    interval: 5m
    input_series:
      - { series: 'portico_passages_total{camera="door", outcome="named"}', values: 0+9x60 542+2x24 }
      - { series: 'portico_passages_total{camera="door", outcome="no_match"}', values: 0+1x60 68+8x24 }
      - { series: 'portico_passages_total{camera="hall", outcome="named"}', values: 0+2x85 }
      - { series: 'portico_passages_total{camera="hall", outcome="no_match"}', values: 0+8x85 }
      - { series: 'portico_passages_total{camera="yard", outcome="named"}', values: 0+9x60 540x24 }
      - { series: 'portico_passages_total{camera="yard", outcome="no_match"}', values: 0x60 1+1x24 }
      - { series: 'portico_face_width_pixels_count{camera="door"}', values: 0+10x85 }
      - { series: 'portico_face_width_pixels_sum{camera="door"}', values: 0+1200x60 72500+500x24 }
      - { series: 'portico_face_width_pixels_count{camera="hall"}', values: 0+10x85 }
      - { series: 'portico_face_width_pixels_sum{camera="hall"}', values: 0+500x85 }
    alert_rule_test:
      - { eval_time: 5h, alertname: PorticoUnnamedJump }
      - { eval_time: 5h, alertname: PorticoFacesSmaller }
      - eval_time: 6h30m
        alertname: PorticoUnnamedJump
        exp_alerts:
          - exp_labels: { severity: warning, camera: door }
            exp_annotations: { summary: Camera door names far fewer people than usual }
      - eval_time: 6h30m
        alertname: PorticoFacesSmaller
        exp_alerts:
          - exp_labels: { severity: warning, camera: door }
            exp_annotations: { summary: Faces at camera door are much smaller than usual }
