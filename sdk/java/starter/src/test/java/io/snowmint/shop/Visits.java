package io.snowmint.shop;

import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import org.apache.ibatis.annotations.Mapper;

@Mapper
interface Visits extends BaseMapper<Visits.Visit> {
  /** With no annotation, its key is ASSIGN_ID. */
  class Visit {
    Long id;
    String page = "home";
  }
}
