#!/usr/bin/env bash
# Has PCL write sweep.pcd in its other formats: apt-get install pcl-tools
set -euo pipefail
cd "$(dirname "$0")"
pcl_convert_pcd_ascii_binary sweep.pcd sweep-binary.pcd 1
pcl_convert_pcd_ascii_binary sweep.pcd sweep-compressed.pcd 2
pcl_pcd2ply -format 0 sweep.pcd sweep-ascii.ply
pcl_pcd2ply -format 1 sweep.pcd sweep-binary.ply
