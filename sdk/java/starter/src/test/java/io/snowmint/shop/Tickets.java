package io.snowmint.shop;

import com.baomidou.mybatisplus.annotation.IdType;
import com.baomidou.mybatisplus.annotation.TableId;
import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import io.snowmint.spring.SnowmintId;
import org.apache.ibatis.annotations.Mapper;

@Mapper
interface Tickets extends BaseMapper<Tickets.Ticket> {
  class Ticket {
    @TableId(type = IdType.ASSIGN_ID)
    @SnowmintId("tickets")
    long id;

    String page = "help";
  }
}
