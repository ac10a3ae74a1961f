# No rule names a job, so they hold however Portico is scraped. docs/monitoring.md says what to do about each.
groups:
  - name: portico-watching
    interval: 1s
    rules:
      # It fires at once, since Portico has already waited 3 s. The second half is for when nothing answers.
      - alert: PorticoNotWatching
        expr: min by (camera) (portico_watching) == 0 or absent(portico_watching)
        labels: { severity: critical }
        annotations: { summary: 'Portico is not watching {{ or $labels.camera "any camera" }}' }

  - name: portico
    rules:
      - alert: PorticoCameraDown
        # The second half is a camera whose capture worker is gone, and its series with it.
        expr: |
          max by (camera) (portico_camera_up) == 0
          or (max by (camera) (max_over_time(portico_camera_up[1h])) unless on (camera) portico_camera_up)
        for: 2m
        labels: { severity: critical }
        annotations: { summary: "Camera {{ $labels.camera }} is down" }

      - alert: PorticoFramesShed
        expr: sum by (camera) (rate(portico_frames_dropped_total[5m])) > 0.2
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "Camera {{ $labels.camera }} loses frames" }

      - alert: PorticoBacklogOld
        expr: max by (stream) (portico_backlog_age_seconds) > 5
        for: 2m
        labels: { severity: warning }
        annotations: { summary: "The {{ $labels.stream }} stream is over 5 s behind" }

      - alert: PorticoWorkerMissing
        expr: |
          absent(portico_workers{role="alignment"})
          or absent(portico_workers{role="recognition"})
          or max by (role) (portico_workers) == 0
          or label_replace(absent(portico_frames_total), "role", "capture", "", "")
        for: 2m
        labels: { severity: critical }
        annotations: { summary: "No {{ $labels.role }} worker is running" }

      - alert: PorticoNamingSlow
        expr: histogram_quantile(0.95, sum by (camera, le) (rate(portico_naming_latency_seconds_bucket[15m]))) > 1
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "Names from camera {{ $labels.camera }} take over a second" }

      - alert: PorticoDeliveriesFailing
        expr: max by (receiver) (portico_delivery_failing) == 1
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "Events do not reach {{ $labels.receiver }}" }

      # Six hours, since a door has few passages at night, when poor faces are likeliest.
      - alert: PorticoFacesPoor
        expr: |
          sum by (camera) (increase(portico_passages_total{outcome="poor_quality"}[6h]))
            / (sum by (camera) (increase(portico_passages_total[6h])) >= 20)
          > 0.25
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "Many faces at camera {{ $labels.camera }} are too poor to judge" }

      # The last two compare the past hour with the week before it, once both hold enough passages to tell.
      - alert: PorticoUnnamedJump
        expr: |
          sum by (camera) (increase(portico_passages_total{outcome!="named"}[1h]))
            / (sum by (camera) (increase(portico_passages_total[1h])) >= 20)
          > 1.3 - (
            sum by (camera) (increase(portico_passages_total{outcome="named"}[7d] offset 1h))
              / (sum by (camera) (increase(portico_passages_total[7d] offset 1h)) >= 100)
          )
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "Camera {{ $labels.camera }} names far fewer people than usual" }

      - alert: PorticoFacesSmaller
        expr: |
          sum by (camera) (increase(portico_face_width_pixels_sum[1h]))
            / (sum by (camera) (increase(portico_face_width_pixels_count[1h])) >= 20)
          < 0.7 * (
            sum by (camera) (increase(portico_face_width_pixels_sum[7d] offset 1h))
              / (sum by (camera) (increase(portico_face_width_pixels_count[7d] offset 1h)) >= 100)
          )
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "Faces at camera {{ $labels.camera }} are much smaller than usual" }
